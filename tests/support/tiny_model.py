"""A real language model, small enough to build in memory, that calls tools without training.

Each thing that it may say is one token, and its weights make those tokens equally likely whatever
came before. So it is sampled, parsed and differentiated like any other model.
"""

import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, Gemma3Config, PreTrainedTokenizerFast, Qwen3Config
from trl.chat_template_utils import qwen2_5_chat_template

END = "<|im_end|>"


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def save_tiny_model(folder, sayings, template=qwen2_5_chat_template, composite=False):
    """A `composite` model has a vision tower too, and its limits in `text_config`."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    by_byte = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    by_byte.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    by_byte.decoder = decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=by_byte, eos_token=END, pad_token="<|endoftext|>", chat_template=template
    )
    tokenizer.add_tokens(list(sayings))
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    text = sizes | {
        "vocab_size": len(tokenizer),
        "num_key_value_heads": 1,
        "head_dim": 16,
        "eos_token_id": tokenizer.eos_token_id,
    }
    config = Qwen3Config(**text)
    if composite:
        config = Gemma3Config(
            text_config=text | {"max_position_embeddings": 5000, "tie_word_embeddings": False},
            vision_config=sizes,
            tie_word_embeddings=False,
        )
    model = AutoModelForCausalLM.from_config(config)
    with torch.no_grad():
        model.get_input_embeddings().weight[:, 0] = 100 if composite else 1
        model.lm_head.weight[tokenizer.convert_tokens_to_ids([*sayings, END]), 0] = 5
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
