package agent_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/syncd-dev/syncd/internal/agent"
)

func (w *world) address(flag string) (address string) {
	w.Helper()
	w.eventually("the agent listens", func() error {
		matches := regexp.MustCompile(`flag=`+flag+` address=(\S+)`).FindAllStringSubmatch(w.log.String(), -1)
		if len(matches) == 0 {
			return errors.New("it has not said so")
		}
		address = matches[len(matches)-1][1]
		return nil
	})
	return "http://" + address
}

func (w *world) call(method, url string, header http.Header) (int, string) {
	w.Helper()
	request, err := http.NewRequestWithContext(w.Context(), method, url, nil)
	w.must(err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	body, err := io.ReadAll(response.Body)
	w.must(errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(body)
}

func TestDriftReachesMetricsAndNotifications(t *testing.T) {
	w := newWorld(t)
	var received syncBuffer
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { _, _ = io.Copy(&received, request.Body) }))
	defer receiver.Close()
	w.create("secret/NS-syncd", "test", manifest("v1", "Secret", "name: hook", fmt.Sprintf("stringData: {url: %q}", receiver.URL)))
	w.commit(files{"c.yaml": configMap("name: c", "colour: blue")})
	w.declare("app", "notify: [{type: Webhook, secretRef: {name: hook}}, {type: Slack, secretRef: {name: absent}}]")
	w.start(func(config *agent.Config) { config.Listen = net.JoinHostPort("127.0.0.1", "0") })
	w.contains("the warnings", fmt.Sprint(w.applied("app").Warnings), "spec.notify[1]", "no Secret absent")

	w.patch("cm/c", "kubectl-edit", "{data: {colour: purple}}")
	w.eventually("a notification", func() error { return lacking("it", received.String(), "data.colour", "kubectl-edit") })
	if strings.Contains(received.String(), "purple") {
		t.Errorf("a value was sent unasked: %s", received.String())
	}
	_, metrics := w.call(http.MethodGet, w.address("--listen")+"/metrics", nil)
	w.contains("the metrics", metrics, `syncd_drift_total{kind="ConfigMap",state="Repaired"} 1`, "syncd_repair_duration_seconds_count 1",
		`syncd_syncs_total{result="success",sync="NS-syncd/app"} 1`, `syncd_last_good_poll_age_seconds{sync="NS-syncd/app"}`, "syncd_leader 1", "syncd_watches 1")
	if status, _ := w.call(http.MethodGet, w.address("--listen")+"/readyz", nil); status != http.StatusOK {
		t.Errorf("/readyz answers %d", status)
	}

	w.push(files{"c.yaml": manifest("v1", "ServiceAccount", "name: s", "")})
	w.goes("cm/c")
	w.eventually("the ConfigMaps' watch stops", func() error {
		_, metrics := w.call(http.MethodGet, w.address("--listen")+"/metrics", nil)
		return lacking("the metrics", metrics, "syncd_watches 1")
	})
}
