id: rfprint_framer
label: Framer
category: '[RF Print]/Fingerprint/Spectral'
flags: [python]

parameters:
-   id: frame_length
    label: Frame Length (samples)
    dtype: int
    default: rfprint.chosen_model(vars()).frame_length
-   id: hop
    label: Hop (samples)
    dtype: int
    default: rfprint.chosen_model(vars()).hop

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex
    vlen: ${ frame_length }

asserts:
- ${ 1 <= frame_length <= 65536 }
- ${ hop >= 1 }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.framer(${frame_length}, ${hop})

documentation: |-
    Cuts a stream into overlapping frames. No frame straddles two bursts. The first frame of each burst carries its tags, with packet_len counting frames. An untagged stream is one burst.

    Left at rfprint.chosen_model(vars()), both parameters follow the flowgraph's Spectral Model, whatever its ID. With no model, they are 2048 and 819.

file_format: 1
