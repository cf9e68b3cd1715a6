// Puts a tone through the fast filter bank, and prints which of eight equal bands holds it.

#include <gnuradio/blocks/vector_sink.h>
#include <gnuradio/blocks/vector_source.h>
#include <gnuradio/rfprint/fast_filter_bank.h>
#include <gnuradio/top_block.h>

#include <algorithm>
#include <cmath>
#include <iostream>

int main() {
    constexpr int bands = 8, fft_size = 256, hop = 128;
    constexpr float alpha = 0, cycles_per_sample = 0.2f;

    std::vector<std::vector<float>> weights(bands, std::vector<float>(fft_size));
    for (int bin = 0; bin < fft_size; ++bin) weights[bin * bands / fft_size][bin] = 1;
    std::vector<gr_complex> tone(4 * fft_size);
    for (std::size_t n = 0; n < tone.size(); ++n)
        tone[n] = std::polar(1.0, 2 * M_PI * cycles_per_sample * n);

    const auto graph = gr::make_top_block("loudest_band");
    const auto bank = gr::rfprint::fast_filter_bank::make(weights, fft_size, hop, alpha);
    const auto sink = gr::blocks::vector_sink_f::make(bands);
    graph->connect(gr::blocks::vector_source_c::make(tone), 0, bank, 0);
    graph->connect(bank, 0, sink, 0);
    graph->run();

    const std::vector<float> energies = sink->data();
    const auto loudest = std::max_element(energies.begin(), energies.end()) - energies.begin();
    std::cout << energies.size() / bands << " frames, loudest in band " << loudest % bands << '\n';
}
