package script

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// A wire is the provider's side of one protocol.
type wire interface {
	// history names the request's member that holds the conversation.
	history() string
	settings(http.Header, gjson.Result) (settings, error)
	parts(entry gjson.Result) ([]part, error)

	stream(*stream, *play)
	// failure is the body of an error, over HTTP or in a stream.
	failure(kind, message string) string
	overflow(overflow) string
}

func wireAt(path string) wire {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return messages{}
	case strings.HasSuffix(path, "/responses"):
		return responses{}
	case strings.HasSuffix(path, "/chat/completions"):
		return chat{}
	}
	return nil
}

// content reads a string, or a list of texts and images.
func content(v gjson.Result) (text string, images int) {
	if !v.IsArray() {
		return v.Str, 0
	}
	for _, piece := range v.ForEach {
		if text += piece.Get("text").Str; strings.Contains(piece.Get("type").Str, "image") {
			images++
		}
	}
	return text, images
}

func stringsOf(list gjson.Result) (all []string) {
	for _, v := range list.ForEach {
		all = append(all, v.Str)
	}
	return all
}

func isObject(s string) bool { return gjson.Valid(s) && gjson.Parse(s).IsObject() }

// openAIUsage counts the cached tokens as a part of the prompt's.
func openAIUsage(u Usage, in, out string) string {
	prompt := u.Input + u.CacheRead + u.CacheWrite
	return fmt.Sprintf(`{"%s":%d,"%[1]s_details":{"cached_tokens":%[3]d,"cache_write_tokens":%d},"%s":%d,"total_tokens":%d}`,
		in, prompt, u.CacheRead, u.CacheWrite, out, u.Output, prompt+u.Output)
}
