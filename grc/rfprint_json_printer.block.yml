id: rfprint_json_printer
label: JSON Printer
category: '[RF Print]/Sinks'
flags: [python]

parameters:
-   id: inputs
    label: Inputs
    dtype: int
    default: '1'
    hide: part

inputs:
-   domain: message
    id: in
    multiplicity: ${ inputs }

asserts:
- ${ 1 <= inputs <= 16 }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.json_printer(${inputs})

documentation: |-
    Prints each message as a line of JSON on standard output, as the commands do with --json. Of a PDU it prints the metadata.

    Give each block that feeds it an input of its own: in GNU Radio, a message input closes as soon as one of its producers ends.

file_format: 1
