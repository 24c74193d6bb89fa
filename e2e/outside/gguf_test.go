//go:build linux

package outside

import (
	"bytes"
	"encoding/binary"
	"fmt"
)

// chatTemplate is ChatML, with calls as JSON between tags.
const chatTemplate = `{%- if tools %}<|im_start|>system
<tools>
{%- for tool in tools %}
{{ tool | tojson }}
{%- endfor %}
</tools><|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`

// reflexModel returns a Llama in GGUF whose weights are set by hand. It says the
// tokens of first unless the word cue is in its context, and then those of second.
// Every other byte is a token of its own.
//
// Each of those tokens has a dimension, which calls up the next. The one layer
// attends evenly to the whole context, and carries only whether the cue is there.
func reflexModel(cue string, first, second []string) []byte {
	const (
		width, end                    = 64, 2
		plainDim, cueDim, cuedDim     = 0, 1, 2
		unknown, control, word, octet = 2, 3, 4, 6 // the types of token
	)
	tokens, kinds := []string{"<unk>", "<|im_start|>", "<|im_end|>"}, []int32{unknown, control, control}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, octet)
	}
	size := len(tokens) + 1 + len(first) + len(second)
	in, out := make([]float32, size*width), make([]float32, size*width)
	for i := range tokens {
		in[i*width+plainDim] = 1
	}
	add := func(token string, dim int) (id int) {
		in[len(tokens)*width+dim] = 1
		tokens, kinds = append(tokens, token), append(kinds, word)
		return len(tokens) - 1
	}
	add(cue, cueDim)
	dim := cuedDim
	for start, chain := range [][]string{plainDim: first, cuedDim: second} {
		after, weight := start, float32(100)
		for _, token := range chain {
			dim++
			out[add(token, dim)*width+after] = weight
			after, weight = dim, 1e8
		}
		if len(chain) > 0 {
			out[end*width+after] = weight
		}
	}
	square := func(at int, weight float32) []float32 {
		m := make([]float32, width*width)
		m[at] = weight
		return m
	}
	ones := make([]float32, width)
	for i := range ones {
		ones[i] = 1
	}

	var f gguf
	f.set("general.architecture", "llama")
	for key, n := range map[string]uint32{"context_length": 1 << 16, "embedding_length": width, "feed_forward_length": width, "block_count": 1, "attention.head_count": 1} {
		f.set("llama."+key, n)
	}
	f.set("llama.attention.layer_norm_rms_epsilon", float32(1e-6))
	f.set("tokenizer.ggml.model", "llama")
	f.set("tokenizer.ggml.tokens", tokens)
	f.set("tokenizer.ggml.token_type", kinds)
	f.set("tokenizer.ggml.eos_token_id", uint32(end))
	f.set("tokenizer.chat_template", chatTemplate)
	f.tensor("token_embd", in)
	f.tensor("output", out)
	f.tensor("blk.0.attn_v", square(cueDim, 1000))
	f.tensor("blk.0.attn_output", square(cuedDim*width, 100))
	for _, name := range []string{"attn_q", "attn_k", "ffn_gate", "ffn_up", "ffn_down"} {
		f.tensor("blk.0."+name, square(0, 0))
	}
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		f.tensor(name, ones)
	}
	return f.bytes()
}

// A gguf is a model file in the making, whose tensors have rows of 64 floats.
type gguf struct {
	keys, tensors         uint64
	settings, index, data bytes.Buffer
}

func put(to *bytes.Buffer, values ...any) {
	for _, value := range values {
		if s, ok := value.(string); ok {
			put(to, uint64(len(s)), []byte(s))
		} else if err := binary.Write(to, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (f *gguf) set(key string, value any) {
	const unsigned, signed, float, text, array uint32 = 4, 5, 6, 8, 9
	f.keys++
	switch v := value.(type) {
	case uint32:
		put(&f.settings, key, unsigned, v)
	case float32:
		put(&f.settings, key, float, v)
	case string:
		put(&f.settings, key, text, v)
	case []int32:
		put(&f.settings, key, array, signed, uint64(len(v)), v)
	case []string:
		put(&f.settings, key, array, text, uint64(len(v)))
		for _, s := range v {
			put(&f.settings, s)
		}
	}
}

func (f *gguf) tensor(name string, weights []float32) {
	const float, row = uint32(0), 64
	f.tensors++
	put(&f.index, name+".weight", uint32(2), uint64(row), uint64(len(weights)/row), float, uint64(f.data.Len()))
	put(&f.data, weights)
}

func (f *gguf) bytes() []byte {
	const version, alignment = uint32(3), 32
	var file bytes.Buffer
	put(&file, []byte("GGUF"), version, f.tensors, f.keys, f.settings.Bytes(), f.index.Bytes())
	put(&file, make([]byte, -file.Len()&(alignment-1)), f.data.Bytes())
	return file.Bytes()
}
