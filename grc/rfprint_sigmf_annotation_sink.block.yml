id: rfprint_sigmf_annotation_sink
label: SigMF Annotation Sink
category: '[RF Print]/Sinks'
flags: [python]

parameters:
-   id: path
    label: Recording
    dtype: file_open
    default: ''
-   id: inputs
    label: Inputs
    dtype: int
    default: '1'
    hide: part
-   id: sample_rate
    label: Sample Rate (Hz)
    dtype: real
    default: '0'
    hide: part
-   id: center_frequency
    label: Center Frequency (Hz)
    dtype: real
    default: '0'
    hide: part
-   id: format
    label: Format
    dtype: string
    default: ''
    hide: part

inputs:
-   domain: message
    id: in
    multiplicity: ${ inputs }

asserts:
- ${ 1 <= inputs <= 16 }
- ${ len(path) > 0 }
- ${ sample_rate >= 0 }
- ${ center_frequency >= 0 }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.sigmf_annotation_sink(${path}, ${inputs}, ${sample_rate}, ${center_frequency}, ${format})

documentation: |-
    Adds segments, packets and verdicts to a recording's SigMF annotations when the flowgraph stops, and keeps all that is there. A recording in another format gains a .sigmf-meta file.

    Recording is the file that feeds the flowgraph from its start, or one that a File Sink writes from the same stream. Sample Rate, Center Frequency and Format supply what it does not state; 0 or empty means that it does.

    Give each block that feeds it an input of its own: in GNU Radio, a message input closes as soon as one of its producers ends.

file_format: 1
