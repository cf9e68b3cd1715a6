id: variable_rfprint_bank_design
label: Filter Bank Design
category: '[RF Print]/Fingerprint/Spectral'
flags: [show_id, python]

parameters:
-   id: fft_size
    label: FFT Size (bins)
    dtype: int
    default: '2048'
-   id: filters
    label: Filters
    dtype: int
    default: '64'
-   id: scale
    label: Scale
    dtype: string
    default: inverse-mel
    options: [inverse-mel, mel, gammatone, linear]
    option_labels: [Inverse mel, Mel, Gammatone, Linear]
-   id: regions
    label: Emphasized Regions (bins)
    dtype: raw
    default: '[]'
    hide: part
-   id: coverage
    label: Filters Cover
    dtype: string
    default: whole-band
    options: [whole-band, regions]
    option_labels: [The whole band, The regions only]
    hide: part

value: ${ rfprint.design_bank(fft_size, filters, scale, regions, coverage) }

asserts:
- ${ 1 <= filters <= fft_size }

templates:
    imports: from gnuradio import rfprint
    var_make: self.${id} = ${id} = rfprint.design_bank(${fft_size}, ${filters}, ${scale}, ${regions}, ${coverage})

documentation: |-
    A variable that holds weights for Fast Filter Bank and Emphasized Filter Bank.

    Emphasized Regions is a list of (first, end) bins, counted from -rate/2. They get most of the filters, spaced on Scale, and linear filters cover the rest, unless Filters Cover is The regions only. With none, Scale covers the whole band.

file_format: 1
