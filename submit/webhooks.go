package submit

import (
	"errors"
	"io"
	"log/slog"
	"net/http"

	"odysync/api/toden"
	"odysync/checkpoint/ledger"
)

// maxWebhook is far above any event, which is a few hundred bytes.
const maxWebhook = 1 << 20

// Webhooks takes Toden's events at "/". It acknowledges one only once it is on
// disk, since Toden repeats a delivery until then.
func Webhooks(store *ledger.Store, secret string, log *slog.Logger) http.Handler {
	receive := func(w http.ResponseWriter, r *http.Request) (int, error) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxWebhook))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return http.StatusRequestEntityTooLarge, errors.New("the body is over 1 MB")
		} else if err != nil {
			return http.StatusBadRequest, err
		}
		hook, err := toden.ReadWebhook(r.Header, body, secret)
		if errors.Is(err, toden.ErrSignature) {
			return http.StatusUnauthorized, err
		} else if err != nil {
			return http.StatusBadRequest, err
		}
		first, err := store.RecordWebhook(r.Context(), hook.Delivery, hook.ID, resultOf(hook.Verification))
		if err != nil {
			return http.StatusServiceUnavailable, err
		}
		if first && hook.ID != "" {
			log.Info("stored a webhook", "check", hook.ID, "status", hook.Status)
		}
		return http.StatusOK, nil
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		if status, err := receive(w, r); err != nil {
			log.Warn("refused a webhook", "from", r.RemoteAddr, "cause", err)
			http.Error(w, http.StatusText(status), status)
		}
	})
	return mux
}
