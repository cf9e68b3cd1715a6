id: rfprint_fast_filter_bank
label: Fast Filter Bank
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
-   id: hop
    label: Hop (samples)
    dtype: int
    default: '819'
-   id: alpha
    label: Pre-emphasis (alpha)
    dtype: real
    default: '0.97'

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: float
    vlen: ${ len(weights) }

asserts:
- ${ len(weights) >= 1 }
- ${ 1 <= frame_length <= len(weights[0]) }
- ${ hop >= 1 }
- ${ 0 <= alpha <= 1 }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.fast_filter_bank(${weights}, ${frame_length}, ${hop}, ${alpha})
    callbacks:
    - set_alpha(${alpha})

documentation: |-
    Pre-emphasis, framing, a Hamming window, the FFT's magnitude and a filter bank, in one C++ block. It gives a vector of band energies for each whole frame of the stream.

    Weights has a row for each filter and a column for each FFT bin, from -rate/2 upwards. Use a Filter Bank Design variable, or the weights of a Spectral Model variable (model.weights). Frames are zero-padded to the number of columns.

    It ignores burst tags. To frame burst by burst, use Pre-emphasis, Framer and Emphasized Filter Bank.

file_format: 1
