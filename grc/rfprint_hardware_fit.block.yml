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
-   domain: message
    id: fitted
    optional: true

templates:
    imports: from gnuradio import rfprint
    make: rfprint.hardware_fit(${live})

documentation: |-
    Measures the radio that sent each BLE packet: its lead, tail and ramps, modulation index and Gaussian shape, carrier and drift, and the sizes of its leakage and image.

    It takes the PDUs of BLE Receiver, or any complex PDU whose metadata holds sample_rate and center_frequency, and sends that metadata on with the traits added. fitted is the same as a PDU, for Trait Scorer. What BLE Receiver has already measured is not measured again, unless a block in between has changed the samples.

    Source Is: when the block reading the messages falls behind, a recording waits, and a radio drops messages and counts them.

file_format: 1
