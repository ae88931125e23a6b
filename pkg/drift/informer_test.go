package drift_test

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/syncd-dev/syncd/internal/testenv"
	"github.com/syncd-dev/syncd/pkg/drift"
)

// dropping closes every watch's connection while it is on, as a broken proxy does.
type dropping struct {
	on   *atomic.Bool
	next http.RoundTripper
}

func (d dropping) RoundTrip(request *http.Request) (*http.Response, error) {
	if d.on.Load() && request.URL.Query().Has("watch") {
		return nil, io.EOF
	}
	return d.next.RoundTrip(request)
}

func TestAWatchWhoseConnectionsAreDroppedIsDownAndThenCatchesUp(t *testing.T) {
	var broken atomic.Bool
	broken.Store(true)
	config := rest.CopyConfig(testenv.New(t, testenv.Options{}).Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return dropping{&broken, next} })
	configMaps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("kube-system")
	informer := drift.Inform(t.Context(), configMaps, drift.Config[bool]{Project: func(runtime.Object) *bool { return new(bool) }})
	until := func(what string, holds func() bool) {
		testenv.Eventually(t, what, func() error {
			if !holds() {
				return io.ErrNoProgress
			}
			return nil
		})
	}
	until("the watch is down", func() bool { return informer.Down() != nil })
	if _, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "missed"}}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	broken.Store(false)
	until("the watch has caught up", func() bool { return informer.Err() == nil && informer.Get("kube-system", "missed") != nil })
}
