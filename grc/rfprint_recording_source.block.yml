id: rfprint_recording_source
label: Recording Source
category: '[RF Print]/Sources'
flags: [python]

parameters:
-   id: path
    label: File
    dtype: file_open
    default: ''
-   id: sample_rate
    label: Sample Rate (Hz)
    dtype: real
    default: '0'
    hide: ${ 'none' if sample_rate else 'part' }
-   id: center_frequency
    label: Center Frequency (Hz)
    dtype: real
    default: '0'
    hide: ${ 'none' if center_frequency else 'part' }
-   id: format
    label: Format
    dtype: string
    default: ''
    options: ['', cf32, ci16, ci8, cu8]
    option_labels: [As the file states, cf32, ci16, ci8, cu8]
    hide: ${ 'none' if format else 'part' }
-   id: repeat
    label: Repeat
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: ['No', 'Yes']
-   id: variable
    label: Variable
    dtype: string
    default: ''
    hide: ${ 'none' if variable else 'part' }
-   id: start
    label: Start (s)
    dtype: real
    default: '0'
    hide: ${ 'none' if start else 'part' }
-   id: duration
    label: Duration (s)
    dtype: real
    default: '0'
    hide: ${ 'none' if duration else 'part' }

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ len(path) > 0 }
- ${ sample_rate >= 0 }
- ${ center_frequency >= 0 }
- ${ start >= 0 }
- ${ duration >= 0 }

templates:
    imports: from gnuradio import rfprint
    make: |-
        rfprint.recording_source(
            ${path},
            sample_rate=${sample_rate},
            center_frequency=${center_frequency},
            format=${format},
            repeat=${repeat},
            variable=${variable},
            start=${start},
            duration=${duration},
        )

documentation: |-
    Plays a SigMF, File Meta Sink, WAV, NumPy, MATLAB, HDF5 or raw I/Q recording, with rx_rate, rx_freq and rx_time tags. It runs as fast as the flowgraph allows; add a Throttle to watch it.

    Sample Rate, Center Frequency and Format supply what the file does not state. Leave them at 0 otherwise: a value that contradicts the file is refused.

    Variable chooses among the arrays of a MATLAB, HDF5 or .npz file, or among the recordings of a SigMF collection. Start and Duration play a part; a Duration of 0 plays to the end. Results keep their place in the whole recording.

file_format: 1
