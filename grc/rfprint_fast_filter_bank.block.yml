id: rfprint_fast_filter_bank
label: Fast Filter Bank
category: '[RF Print]/Fingerprint/Spectral'
flags: [python, cpp]

parameters:
-   id: weights
    label: Weights
    dtype: raw
    default: rfprint.chosen_model(vars()).weights
-   id: frame_length
    label: Frame Length (samples)
    dtype: int
    default: rfprint.chosen_model(vars()).frame_length
-   id: hop
    label: Hop (samples)
    dtype: int
    default: rfprint.chosen_model(vars()).hop
-   id: alpha
    label: Pre-emphasis (alpha)
    dtype: real
    default: rfprint.chosen_model(vars()).alpha

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: float
    vlen: ${ len(weights) }

asserts:
- ${ len(weights) >= 1 }
- ${ 1 <= frame_length <= len(weights[0]) }
- ${ hop >= 1 }
- ${ 0 <= alpha <= 1 }

templates:
    imports: from gnuradio import rfprint
    make: rfprint.fast_filter_bank(${weights}, ${frame_length}, ${hop}, ${alpha})
    callbacks:
    - set_alpha(${alpha})

cpp_templates:
    includes: ['#include <gnuradio/rfprint/fast_filter_bank.h>']
    declarations: rfprint::fast_filter_bank::sptr ${id};
    make: |-
        this->${id} = rfprint::fast_filter_bank::make({
        % for row in weights():
            std::vector<float>{${ ', '.join('%.9g' % weight for weight in row) }},
        % endfor
        }, ${frame_length()}, ${hop()}, ${alpha()});
    callbacks:
    - set_alpha(${alpha})
    packages: [gnuradio-rfprint]
    link: ['gnuradio::gnuradio-rfprint']

documentation: |-
    Pre-emphasis, framing, a Hamming window, the FFT's magnitude and a filter bank, in one C++ block. It gives a vector of band energies for each whole frame of the stream.

    Weights has a row for each filter and a column for each FFT bin, from -rate/2 upwards. Use a Filter Bank Design variable for weights of your own. Frames are zero-padded to the number of columns.

    Left at rfprint.chosen_model(vars()), the parameters follow the flowgraph's Spectral Model, whatever its ID. With no model, they are 64 filters, 2048, 819 and 0.97.

    In a C++ flowgraph the weights are written out as numbers. Type their expression here, such as rfprint.design_bank(1024, 32), since C++ flowgraphs cannot hold the variables.

    It ignores burst tags. To frame burst by burst, use Pre-emphasis, Framer and Emphasized Filter Bank.

file_format: 1
