id: rfprint_hardware_fit
label: Hardware Fit
category: '[RF Print]/Fingerprint/Stages'
flags: [python]

parameters:
-   id: live
    label: Source Is
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: [Recording (wait), Radio (drop and count)]

inputs:
-   domain: message
    id: packets

outputs:
-   domain: message
    id: traits
    optional: true

templates:
    imports: from gnuradio import rfprint
    make: rfprint.hardware_fit(${live})

documentation: |-
    Measures the radio that sent each BLE packet: its carrier offset, modulation index, Gaussian shape, I/Q imbalance, carrier leakage and start-up.

    It takes the PDUs of BLE Receiver, or any complex PDU whose metadata holds sample_rate and center_frequency, and sends that metadata on with the traits added.

    Source Is: when the block reading the messages falls behind, a recording waits, and a radio drops messages and counts them.

file_format: 1
