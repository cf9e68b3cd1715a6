id: rfprint_aggregator
label: Aggregator
category: '[RF Print]'
flags: [python]

parameters:
-   id: threshold
    label: Threshold
    dtype: real
    default: '1.0'
-   id: vote_share
    label: Vote Share (0 to 1)
    dtype: real
    default: '0.5'
-   id: frames
    label: Untagged Burst (frames)
    dtype: int
    default: '73'
    hide: part
-   id: live
    label: Source Is
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: [Recording (wait), Radio (drop and count)]

inputs:
-   domain: stream
    dtype: float

outputs:
-   domain: message
    id: signals
    optional: true

asserts:
- ${ 0 <= vote_share <= 1 }
- ${ 1 <= frames <= 1048576 }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.aggregator(${threshold}, ${vote_share}, ${frames}, ${live})
    callbacks:
    - set_threshold(${threshold})
    - set_vote_share(${vote_share})

documentation: |-
    Turns the frame errors of each burst into one verdict. A burst is accepted when at least Vote Share of its frames are within Threshold. A Spectral Model variable holds both: model.manifest.threshold and model.manifest.vote_share.

    Bursts are marked by packet_len tags. Without tags, every Untagged Burst frames count as one.

    Source Is: when the block reading the messages falls behind, a recording waits, and a radio drops messages and counts them.

file_format: 1
