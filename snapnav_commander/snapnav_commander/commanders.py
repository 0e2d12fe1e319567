"""The commander that goes with a model file: SnapNav's own, or the paper's."""

from pathlib import Path

from snapnav_commander.attention import Attention, AttentionCommander, AttentionContract, load_attention
from snapnav_commander.commander import Commander, CommanderSettings
from snapnav_commander.encoded_route import EncodedRoute
from snapnav_commander.matcher import Matcher, load_model
from snapnav_common.model import Device, header_of

AnyEncoder = Matcher | Attention
AnyCommander = Commander | AttentionCommander


def load_encoder(path: Path, device: Device = Device.AUTO) -> AnyEncoder:
    if header_of(path).kind == AttentionContract().kind:
        return Attention(load_attention(path, device))
    return Matcher(load_model(path, device))


def make_commander(
    encoder: AnyEncoder, encoded: EncodedRoute, settings: CommanderSettings | None = None
) -> AnyCommander:
    if isinstance(encoder, Attention):
        return AttentionCommander(encoder, encoded, settings)
    return Commander(encoder, encoded, settings)
