id: rfprint_emphasized_filter_bank
label: Emphasized Filter Bank
category: '[RF Print]/Fingerprint/Spectral'
flags: [python]

parameters:
-   id: weights
    label: Weights
    dtype: raw
    default: rfprint.design_bank(2048, 64)
-   id: frame_length
    label: Frame Length (samples)
    dtype: int
    default: '2048'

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

    Weights has a row for each filter and a column for each FFT bin, from -rate/2 upwards. Use a Filter Bank Design variable, or the weights of a Spectral Model variable (model.weights). Frames are zero-padded to the number of columns.

file_format: 1
