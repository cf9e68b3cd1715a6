id: rfprint_qt_dashboard
label: QT GUI RF Print Dashboard
category: '[RF Print]/Sinks'
flags: [python, need_qt_gui]

parameters:
-   id: span
    label: Timeline Span (s)
    dtype: real
    default: '30'
-   id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part

inputs:
-   domain: message
    id: verdicts
    optional: true
-   domain: message
    id: states
    optional: true
-   domain: message
    id: alerts
    optional: true
-   domain: message
    id: segments
    optional: true
-   domain: message
    id: jamming
    optional: true

asserts:
- ${ 0.01 <= span <= 86400 }

templates:
    imports: from gnuradio import rfprint
    make: |-
        rfprint.qt_dashboard(${span})
        ${gui_hint() % ('self.%s.widget' % id)}
    callbacks:
    - set_span(${span})

documentation: |-
    Shows each device's state, a timeline of labels and verdicts, and the latest alerts.

    Connect verdicts, states and alerts from BLE Authenticator, and segments and jamming from Signal Classifier's segments and alerts. An Aggregator in Labels mode can feed segments too. Any may be left open.

    It keeps the 256 devices heard last, 16 labels and 100 alerts. Times are seconds from the start of the source.

file_format: 1
