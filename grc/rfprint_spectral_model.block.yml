id: variable_rfprint_spectral_model
label: Spectral Model
category: '[RF Print]/Fingerprint/Spectral'
flags: [show_id, python]

parameters:
-   id: path
    label: Device File
    dtype: file_open
    default: ''
-   id: channel
    label: BLE Channel
    dtype: int
    default: '0'
    options: ['0', '37', '38', '39']
    option_labels: [The only one, '37', '38', '39']
    hide: part

value: ${ rfprint.spectral_model(path, channel) }

asserts:
- ${ len(path) > 0 }

templates:
    imports: from gnuradio import rfprint
    var_make: self.${id} = ${id} = rfprint.spectral_model(${path}, ${channel})

documentation: |-
    A variable that holds the fingerprint of a device enrolled with the spectral method, for the single-stage blocks. With the ID model:

    Pre-emphasis takes model.manifest.framing.alpha. Framer takes model.manifest.framing.frame_length and model.manifest.framing.hop. Emphasized Filter Bank takes model.weights. AE Scorer takes model. Aggregator takes model.manifest.threshold and model.manifest.vote_share.

file_format: 1
