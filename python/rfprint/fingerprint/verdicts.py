"""The verdict on one packet."""

from typing import Literal, NamedTuple

from .. import _kernels
from ..ble.channel_receiver import Packet
from ..ble.hardware import HardwareFit
from ..core.units import megahertz
from .devices.device import NOT_BLE, ChannelModel, Device, model_key
from .reasons import Code, Reason
from .traits import model as traits

Verdict = Literal["accept", "reject", "inconclusive", "unenrolled"]

LEAST_SNR_DB = 12.0
MOST_CLIPPED = 0.02
MOST_BURSTINESS = 4.0
_HARMLESS_INTERFERENCE = 10 ** (-20 / 10)  # Of the packet's power.
_BUSY_BEFORE = 10 ** (-13 / 10)  # Likewise. A radio may leak a little before it keys up.
_RAISED_NOISE = 1.6
MOST_PHASE_WALK = 8.0  # Times the enrolled radio's. Noise would otherwise buy a wider tolerance.


class PacketVerdict(NamedTuple):
    verdict: Verdict
    reason: Reason
    score: float | None = None
    threshold: float | None = None
    comparison: traits.Comparison | None = None


_MATCH = Reason("match", "matches the enrolled radio")


def _inconclusive(code: Code, words: str) -> PacketVerdict:
    return PacketVerdict("inconclusive", Reason(code, words))


def warm_up(device: Device) -> None:
    """Does the imports and FFT planning that would otherwise delay the first verdict."""
    traits.threshold(device.false_reject)
    for channel in device.channels.values():
        for residual in channel.residuals:
            residual.manifest.framing.bank(residual.weights)
        for spectral in channel.spectra:
            spectral.manifest.framing.bank(spectral.weights)


def flaw_of(packet: Packet) -> Reason | None:
    """Why this packet cannot speak for its sender, if it cannot."""
    if (clipped := _kernels.clipped_share(packet.samples)) > MOST_CLIPPED:
        return Reason(
            "clipped", f"clipped: {clipped:.0%} of its samples are at full scale; lower the gain"
        )
    if packet.pdu is None:
        return None
    fit = packet.fit
    if fit is None:
        return Reason("cut-short", "too little of the packet was recorded")
    if fit.burstiness > MOST_BURSTINESS and fit.burstiness * fit.noise > _HARMLESS_INTERFERENCE:
        return Reason("collided", "collided: another signal overlaps part of it")
    if fit.snr_db < LEAST_SNR_DB:
        return Reason(
            "weak", f"too weak: {fit.snr_db:.1f} dB, where {LEAST_SNR_DB:.0f} dB is needed"
        )
    return None


def verify_packet(
    device: Device,
    packet: Packet,
    false_reject: float | None = None,
    carrier_shift: float = 0.0,
    carrier_doubt: float = 0.0,
) -> PacketVerdict:
    """The last two say where the carrier is expected now, as `tracking.drift` follows it."""
    if NOT_BLE in device.channels:
        packet = packet._replace(channel=None, body=slice(None))
    channel = device.channels.get(model_key(packet))
    if channel is None:
        if packet.channel is None:
            return _inconclusive("not-ble", "no BLE packet was found in this burst")
        return _inconclusive("channel", f"channel {packet.channel} was never enrolled")
    flaw = flaw_of(packet)
    if device.method == "spectral":
        result = _by_spectrum(channel, packet)
    elif packet.fit is None:
        return PacketVerdict("inconclusive", flaw or Reason("not-ble", "it could not be measured"))
    else:
        limit = traits.threshold(false_reject or device.false_reject)
        result = _by_traits(channel, packet.fit, limit, carrier_shift, carrier_doubt)
        flaw = flaw or _unlike_enrolment(
            channel.traits.latest, packet.fit, result, carrier_shift, carrier_doubt
        )
    return result._replace(verdict="inconclusive", reason=flaw) if flaw else result


def _by_traits(
    channel: ChannelModel, fit: HardwareFit, limit: float, shift: float, doubt: float
) -> PacketVerdict:
    comparison = channel.traits.compare(fit.traits, fit.covariance)
    score, penalty = comparison.score(shift, doubt), 0.0
    for model in reversed(channel.residuals):
        penalty = min(model.penalty(fit), penalty or float("inf"))
        if not penalty:
            break
    total = score + penalty
    if total <= limit:
        return PacketVerdict("accept", _MATCH, total, limit, comparison)
    reasons = [channel.traits.differences(fit.traits, fit.covariance, shift)] * (2 * score > limit)
    reasons += ["its residual spectrum differs from enrolled"] * (
        2 * penalty > limit or not reasons
    )
    code: Code = "traits" if 2 * score > limit else "residual"
    return PacketVerdict("reject", Reason(code, ", ".join(reasons)), total, limit, comparison)


def _unlike_enrolment(
    enrolled: traits.CaptureTraits, fit: HardwareFit, result: PacketVerdict, *carrier: float
) -> Reason | None:
    if enrolled.saw_key_up != fit.saw_key_up:
        return Reason(
            "power-up",
            f"its power-up was {'' if fit.saw_key_up else 'not '}recorded, unlike at enrolment",
        )
    if result.verdict == "reject" and result.comparison and result.threshold:
        # A signal that covers the whole packet is not bursty, and must not pass for a forger.
        if fit.power_before > max(_BUSY_BEFORE, 3 * fit.noise):
            return Reason("collided", "collided: another signal overlaps its power-up")
        traits_match = result.comparison.score(*carrier) <= result.threshold
        if traits_match and fit.noise > _RAISED_NOISE * enrolled.noise:
            return Reason(
                "collided", "collided: its traits match, but another signal seems to lie under it"
            )
    if result.verdict == "accept" and fit.phase_walk > MOST_PHASE_WALK * enrolled.phase_walk:
        return Reason("phase-noise", "its phase wanders too much to measure")
    return None


def _by_spectrum(channel: ChannelModel, packet: Packet) -> PacketVerdict:
    models = [model for model in channel.spectra if model.manifest.rate == packet.stretch.rate]
    if not models:
        rate = megahertz(channel.spectra[-1].manifest.rate, "MS/s")
        return _inconclusive("rate", f"the spectral method needs the enrolled rate, {rate}")
    samples = packet.conditioned()
    scored = [(model.score(samples), model.manifest.threshold) for model in models]
    results = [(score, limit) for score, limit in scored if score is not None]
    if not results:
        return _inconclusive("cut-short", "shorter than one frame")
    score, limit = min(results, key=lambda pair: pair[0] - pair[1])
    if score <= limit:
        return PacketVerdict(
            "accept", Reason("match", "its spectrum matches the enrolled one"), score, limit
        )
    return PacketVerdict(
        "reject",
        Reason("spectrum", "too few of its frames match the enrolled spectrum"),
        score,
        limit,
    )
