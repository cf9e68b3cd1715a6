id: rfprint_ae_scorer
label: AE Scorer
category: '[RF Print]/Fingerprint/Spectral'
flags: [python]

parameters:
-   id: model
    label: Spectral Model
    dtype: raw
    default: model

inputs:
-   domain: stream
    dtype: float
    vlen: ${ model.detector.inputs }

outputs:
-   domain: stream
    dtype: float

asserts:
- ${ hasattr(model, 'frame_errors') }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.ae_scorer(${model})

documentation: |-
    Gives each frame's reconstruction error under a device's autoencoder. Higher is less like the device. Tags pass through.

    Spectral Model is the ID of a Spectral Model variable. The input must come from a filter bank with that model's weights and framing, at the sample rate it was enrolled at.

file_format: 1
