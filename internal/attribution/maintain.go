package attribution

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	registration "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/syncd-dev/syncd/internal/wake"
	"github.com/syncd-dev/syncd/pkg/object"
)

const (
	// minPause also slows the tug between replicas whose flags differ during a rollout.
	minPause       = 500 * time.Millisecond
	maxPause       = time.Minute
	requestTimeout = 30 * time.Second
)

// maintain reconciles when the Secret or the configuration changes, and when the certificate is due.
func (r *Recorder) maintain(ctx context.Context) {
	changed := r.watchOwnObjects(ctx)
	for pause := minPause; ; {
		var due <-chan time.Time
		switch err := r.reconcile(ctx); {
		case ctx.Err() != nil:
			return
		case err == nil:
			pause, due = minPause, time.After(time.Until(r.credentials.Load().renewAt(r.config.lifetime)))
		case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
			due = time.After(0)
		default:
			r.config.Log.Warn("cannot set up the webhook; drift may be reported without users", "error", err)
			pause, due = min(2*pause, maxPause), time.After(pause)
		}
		time.Sleep(minPause)
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-due:
		}
	}
}

func (r *Recorder) watchOwnObjects(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{}, 1)
	signal := func(any) { wake.Signal(changed) }
	handler := cache.ResourceEventHandlerFuncs{AddFunc: signal, DeleteFunc: signal, UpdateFunc: func(_, now any) { signal(now) }}
	r.inform(ctx, &corev1.Secret{}, handler, cache.NewListWatchFromClient(r.client.CoreV1().RESTClient(),
		"secrets", r.config.Namespace, fields.OneTermEqualSelector("metadata.name", r.service)))
	r.inform(ctx, &registration.ValidatingWebhookConfiguration{}, handler, cache.NewListWatchFromClient(r.client.AdmissionregistrationV1().RESTClient(),
		"validatingwebhookconfigurations", "", fields.OneTermEqualSelector("metadata.name", r.config.Webhook)))
	return changed
}

func (r *Recorder) inform(ctx context.Context, kind runtime.Object, handler cache.ResourceEventHandler, source cache.ListerWatcher) cache.Store {
	objects, informer := cache.NewInformerWithOptions(cache.InformerOptions{ListerWatcher: source, ObjectType: kind, Handler: handler})
	go informer.RunWithContext(logr.NewContextWithSlogLogger(ctx, r.config.Log))
	return objects
}

// reconcile reads past the informers, and the configuration before the Secret. So a replica never writes a certificate
// older than the one that the configuration already trusts.
func (r *Recorder) reconcile(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	configurations := r.client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	live, err := configurations.Get(ctx, r.config.Webhook, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// The Secret is left alone too, or an uninstall would leave a new one behind.
		return fmt.Errorf("%w; install the chart with attribution.enabled=true", err)
	} else if err != nil {
		return err
	}
	current, err := r.ensureCredentials(ctx)
	if err != nil {
		return fmt.Errorf("the Secret %s/%s: %w", r.config.Namespace, r.service, err)
	}
	defer r.credentials.Store(current)
	self, err := r.client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("asking for the agent's own user name: %w", err)
	}
	want := r.webhooks(current, self.Status.UserInfo.Username, live.Webhooks)
	if equality.Semantic.DeepEqual(want, live.Webhooks) {
		return nil
	}
	live.Webhooks = want
	_, err = configurations.Update(ctx, live, metav1.UpdateOptions{FieldManager: object.FieldManager})
	if err != nil && !apierrors.IsConflict(err) {
		// A refusal may quote the path.
		return errors.New(current.withoutToken(err.Error()))
	}
	return err
}
