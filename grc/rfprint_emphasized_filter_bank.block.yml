id: rfprint_emphasized_filter_bank
label: Emphasized Filter Bank
category: '[RF Print]/Fingerprint/Spectral'
flags: [python]

parameters:
-   id: weights
    label: Weights
    dtype: raw
    default: rfprint.chosen_model(vars()).weights
-   id: frame_length
    label: Frame Length (samples)
    dtype: int
    default: rfprint.chosen_model(vars()).frame_length

inputs:
-   domain: stream
    dtype: complex
    vlen: ${ frame_length }

outputs:
-   domain: stream
    dtype: float
    vlen: ${ len(weights) or weights.shape[1] }

asserts:
- ${ 1 <= frame_length <= (len(weights[0]) if len(weights) else weights.shape[1]) }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.emphasized_filter_bank(${weights}, ${frame_length})

documentation: |-
    Applies a Hamming window, the FFT's magnitude and a filter bank to each frame. Tags pass through.

    Weights has a row for each filter and a column for each FFT bin, from -rate/2 upwards. Use a Filter Bank Design variable for weights of your own. Frames are zero-padded to the number of columns.

    Left at rfprint.chosen_model(vars()), both parameters follow the flowgraph's Spectral Model, whatever its ID. With no model, there are 64 filters on frames of 2048.

file_format: 1
