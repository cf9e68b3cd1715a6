id: rfprint_framer
label: Framer
category: '[RF Print]/Fingerprint/Spectral'
flags: [python]

parameters:
-   id: frame_length
    label: Frame Length (samples)
    dtype: int
    default: '2048'
-   id: hop
    label: Hop (samples)
    dtype: int
    default: '819'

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

    Before an AE Scorer, use the framing that the device was enrolled with: model.manifest.framing.frame_length and model.manifest.framing.hop.

file_format: 1
