package agent

import (
	"context"
	"log/slog"

	"github.com/syncd-dev/syncd/pkg/redact"
)

// Redacting returns a logger whose every message, text and error passes through a Redactor, which may be nil.
func Redacting(next slog.Handler, redactor func() *redact.Redactor) *slog.Logger {
	return slog.New(redactingHandler{next, redactor})
}

type redactingHandler struct {
	slog.Handler
	redactor func() *redact.Redactor
}

func (h redactingHandler) Handle(ctx context.Context, record slog.Record) error {
	redactor := h.redactor()
	masked := slog.NewRecord(record.Time, record.Level, redactor.Text(record.Message), record.PC)
	for attr := range record.Attrs {
		if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny || kind == slog.KindLogValuer {
			attr = slog.String(attr.Key, redactor.Text(attr.Value.Resolve().String()))
		}
		masked.AddAttrs(attr)
	}
	return h.Handler.Handle(ctx, masked)
}

func (h redactingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return redactingHandler{h.Handler.WithAttrs(attrs), h.redactor}
}

func (h redactingHandler) WithGroup(name string) slog.Handler {
	return redactingHandler{h.Handler.WithGroup(name), h.redactor}
}
