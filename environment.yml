# What building gr-rfprint needs from conda-forge. Add gnuradio-osmosdr or gnuradio-iio for a radio.
name: rfprint
channels: [conda-forge]
dependencies:
  - gnuradio-core=3.10.12
  - gnuradio-grc
  - numpy>=2
  - cmake
  - cxx-compiler
  - libboost-devel
  - ninja
  - pip
  - pkg-config
  - pybind11
