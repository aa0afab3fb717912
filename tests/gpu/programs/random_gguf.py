"""random_gguf.py FILE [tiny]: writes a Llama of about 1 B seeded random Q8_0 weights, with a token for each byte."""

import random
import struct
import sys

ALIGNMENT = 32
UINT32, INT32, FLOAT32, STRING, ARRAY = 4, 5, 6, 8, 9
TENSOR_F32, TENSOR_Q8_0 = 0, 8
NORMAL, UNKNOWN, CONTROL, BYTE = 1, 2, 3, 6
BLOCK_WEIGHTS, BLOCK_BYTES = 32, 34


def text(value: str) -> bytes:
    return struct.pack("<Q", len(value.encode())) + value.encode()


def integer(value: int) -> bytes:
    return struct.pack("<II", UINT32, value)


def string(value: str) -> bytes:
    return struct.pack("<I", STRING) + text(value)


def array(kind: int, items: list[bytes]) -> bytes:
    return struct.pack("<IIQ", ARRAY, kind, len(items)) + b"".join(items)


def vocabulary(size: int) -> dict[str, bytes]:
    tokens = [("<unk>", UNKNOWN), ("<s>", CONTROL), ("</s>", CONTROL)]
    tokens += [(f"<0x{byte:02X}>", BYTE) for byte in range(256)]
    tokens += [(f"word{number}", NORMAL) for number in range(len(tokens), size)]
    return {
        "tokenizer.ggml.model": string("llama"),
        "tokenizer.ggml.tokens": array(STRING, [text(token) for token, _ in tokens]),
        "tokenizer.ggml.token_type": array(INT32, [struct.pack("<i", kind) for _, kind in tokens]),
    }


def size_of(shape: tuple[int, ...]) -> int:
    return 4 * shape[0] if len(shape) == 1 else shape[0] * shape[1] // BLOCK_WEIGHTS * BLOCK_BYTES


def weights(shape: tuple[int, ...]) -> bytes | bytearray:
    """Norms are ones. Each block of a matrix is a scale and 32 signed bytes, which keep the size of their input."""
    if len(shape) == 1:
        return struct.pack("<f", 1) * shape[0]
    data = bytearray(random.randbytes(size_of(shape)))
    deviation_of_bytes = 74
    for index, byte in enumerate(struct.pack("<e", shape[0] ** -0.5 / deviation_of_bytes)):
        data[index::BLOCK_BYTES] = bytes([byte]) * (len(data) // BLOCK_BYTES)
    return data


def main(path: str, size: str = "full") -> None:
    width, layers, tokens = (256, 2, 512) if size == "tiny" else (2048, 16, 32000)
    inner, heads, shared = 4 * width, width // 64, width // 4
    facts = {
        "general.architecture": string("llama"),
        "llama.context_length": integer(4096),
        "llama.embedding_length": integer(width),
        "llama.block_count": integer(layers),
        "llama.feed_forward_length": integer(inner),
        "llama.attention.head_count": integer(heads),
        "llama.attention.head_count_kv": integer(heads // 4),
        "llama.attention.layer_norm_rms_epsilon": struct.pack("<If", FLOAT32, 1e-5),
    } | vocabulary(tokens)
    layer: dict[str, tuple[int, ...]] = {
        "attn_norm": (width,),
        "attn_q": (width, width),
        "attn_k": (width, shared),
        "attn_v": (width, shared),
        "attn_output": (width, width),
        "ffn_norm": (width,),
        "ffn_gate": (width, inner),
        "ffn_up": (width, inner),
        "ffn_down": (inner, width),
    }
    tensors = {f"blk.{number}.{name}": shape for number in range(layers) for name, shape in layer.items()}
    tensors.update(token_embd=(width, tokens), output_norm=(width,), output=(width, tokens))

    random.seed(0)
    with open(path, "wb") as file:
        file.write(b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(facts)))
        file.writelines(text(key) + value for key, value in facts.items())
        offset = 0
        for name, shape in tensors.items():
            kind = TENSOR_F32 if len(shape) == 1 else TENSOR_Q8_0
            file.write(text(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, kind, offset))
            offset += size_of(shape)
        # The tensors' sizes are multiples of the alignment already.
        file.write(bytes(-file.tell() % ALIGNMENT))
        file.writelines(weights(shape) for shape in tensors.values())


if __name__ == "__main__":
    main(*sys.argv[1:])
