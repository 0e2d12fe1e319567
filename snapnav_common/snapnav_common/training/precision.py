"""Training in bfloat16 where the processor has it. Elsewhere it is emulated, and slower than float32."""

import torch

FAST = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=FAST is torch.bfloat16)
