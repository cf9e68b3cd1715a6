id: rfprint_pcapng_sink
label: Wireshark Sink (pcapng)
category: '[RF Print]/Sinks'
flags: [python]

parameters:
-   id: path
    label: File
    dtype: file_save
    default: ble-%F-%H%M%S.pcapng
-   id: inputs
    label: Inputs
    dtype: int
    default: '1'
    hide: part
-   id: live
    label: Source Is
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: [Recording (wait), Radio (drop and count)]

inputs:
-   domain: message
    id: in
    multiplicity: ${ inputs }

asserts:
- ${ 1 <= inputs <= 16 }
- ${ len(path) > 0 }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.pcapng_sink(${path}, ${inputs}, ${live})

documentation: |-
    Writes BLE Receiver's packets, or BLE Authenticator's verdicts, for Wireshark. A verdict becomes the packet's comment.

    An existing file is refused, so the name may hold strftime fields, which give each run its own. A named pipe gives a live view.

    Behind a radio, an output that falls behind drops and counts, and is never waited for.

    Give each block that feeds it an input of its own: in GNU Radio, a message input closes as soon as one of its producers ends.

file_format: 1
