"""Files from the model hub."""

from pathlib import Path

from snapnav_common.model import ModelError


def fetch(name: str, file: str, advice: str) -> Path:
    """The hub's cached copy, which is only downloaded when there is none: a robot is often off line."""
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(name, file))
    except Exception as error:  # the hub's errors and its HTTP client's have no common base
        raise ModelError(
            f"cannot download {file} of {name} from huggingface.co ({type(error).__name__}). {advice}"
        ) from None
