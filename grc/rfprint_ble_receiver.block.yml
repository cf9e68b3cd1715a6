id: rfprint_ble_receiver
label: BLE Receiver
category: '[RF Print]/Fingerprint/Stages'
flags: [python]

parameters:
-   id: sample_rate
    label: Sample Rate (Hz)
    dtype: real
    default: samp_rate
-   id: center_frequency
    label: Center Frequency (Hz)
    dtype: real
    default: '0'
-   id: live
    label: Source Is
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: [Recording (wait), Radio (drop and count)]
-   id: burst_stream
    label: Burst Stream
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: ['No', 'Yes']
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   label: bursts
    domain: stream
    dtype: complex
    hide: ${ not burst_stream }
-   domain: message
    id: packets
    optional: true

asserts:
- ${ 2e6 <= sample_rate <= 100e6 }
- ${ center_frequency >= 0 }

templates:
    imports: from gnuradio import rfprint
    make: |-
        rfprint.ble_receiver(
            ${sample_rate},
            ${center_frequency},
            burst_stream=${burst_stream},
            live=${live},
        )
    callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_frequency(${center_frequency})

documentation: |-
    Sends a PDU for each CRC-valid advertising packet on the channels (37, 38, 39) inside the band. It holds the packet's samples, with its address, channel, pdu_type, snr_db and start_sample.

    Sample Rate and Center Frequency describe the input. rx_rate and rx_freq tags override them. Leave the frequency at 0 only where the source tags it, as Recording Source does; osmosdr and gr-iio sources do not.

    Source Is: behind a recording the block makes the stream wait and loses nothing. Behind a radio, choose Radio: it then drops and counts what it cannot keep up with, so the flowgraph's other branches never stall.

    Burst Stream: the packets also leave back to back on a stream, tagged packet_len and burst, and ready for Pre-emphasis and Framer.

file_format: 1
