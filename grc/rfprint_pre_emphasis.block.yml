id: rfprint_pre_emphasis
label: Pre-emphasis
category: '[RF Print]/Fingerprint/Spectral'
flags: [python]

parameters:
-   id: alpha
    label: Alpha
    dtype: real
    default: rfprint.chosen_model(vars()).alpha

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ 0 <= alpha <= 1 }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.pre_emphasis(${alpha})
    callbacks:
    - set_alpha(${alpha})

documentation: |-
    y[n] = x[n] - alpha x[n-1], where x[-1] is 0 at the start of the stream and at each packet_len tag.

    Left at rfprint.chosen_model(vars()), Alpha follows the flowgraph's Spectral Model, whatever its ID. With no model, it is 0.97.

file_format: 1
