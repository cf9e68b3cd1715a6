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
    A variable that holds the fingerprint of a device enrolled with the spectral method, for the single-stage blocks.

    Choose the file, and Pre-emphasis, Framer, Emphasized Filter Bank, Fast Filter Bank, AE Scorer and Aggregator follow it by themselves.

    With several models in one flowgraph, write the ID in each block in place of rfprint.chosen_model(vars()). A model has alpha, frame_length, hop, weights, threshold, vote_share and rate.

file_format: 1
