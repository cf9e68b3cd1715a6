id: rfprint_ae_scorer
label: AE Scorer
category: '[RF Print]/Fingerprint/Spectral'
flags: [python]

parameters:
-   id: model
    label: Spectral Model
    dtype: raw
    default: rfprint.chosen_model(vars())

inputs:
-   domain: stream
    dtype: float
    vlen: ${ len(model.weights) or model.weights.shape[1] }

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

    It needs a Spectral Model variable in the flowgraph, and finds it by itself, as the other stages do. Where there are several, write one's ID here. The stream must be at the sample rate that the device was enrolled at.

file_format: 1
