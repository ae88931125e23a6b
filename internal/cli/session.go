package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/internal/timeline"
	"github.com/syncd-dev/syncd/pkg/api/v1alpha1"
)

const (
	cliFieldManager = "syncd-cli"
	sessionTimeout  = 30 * time.Second
	namesInAnError  = 8
)

// session is one run of a command that reads or edits Syncs. Its errors say what to do.
type session struct {
	*connection
	cmd    *cobra.Command
	rest   *rest.Config
	client dynamic.Interface
	// out is for the answer, and notes for remarks beside it.
	out, notes *screen
}

func (c *connection) newSession(cmd *cobra.Command) (*session, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, sessionTimeout)
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the connection to %s: %w", config.Host, err)
	}
	return &session{c, cmd, config, client, newScreen(cmd.OutOrStdout()), newScreen(cmd.ErrOrStderr())}, nil
}

// inSession makes a command's RunE.
func (c *connection) inSession(run func(context.Context, *session, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := c.newSession(cmd)
		if err != nil {
			return err
		}
		err = run(cmd.Context(), s, args)
		return cmp.Or(s.out.err, err)
	}
}

func addAllNamespacesFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVarP(value, "all-namespaces", "A", false, "Read the Syncs of every namespace")
}

// scope is the namespace to read, or "" for all.
func (s *session) scope(allNamespaces bool) string {
	if allNamespaces {
		return metav1.NamespaceAll
	}
	return s.namespace()
}

// explain adds the remedy to an error from a request for syncd's own resources.
func (s *session) explain(err error) error {
	var transport *url.Error
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted")
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s refuses the credentials; log in again, or check KUBECONFIG and --context", s.rest.Host)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("you may not do this: %w; ask the cluster's administrator for that right", err)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("syncd is not installed in the cluster at %s: its CRDs are missing; install the Helm chart or start `syncd run`, or check --context", s.rest.Host)
	case errors.As(err, &transport):
		return fmt.Errorf("cannot reach the cluster at %s: %w; check KUBECONFIG and --context", s.rest.Host, transport.Err)
	}
	return err
}

func (s *session) listSyncs(ctx context.Context, namespace string) ([]*v1alpha1.Sync, error) {
	syncs, err := kube.Syncs(s.client, namespace).List(ctx, metav1.ListOptions{})
	return syncs, s.explain(err)
}

// findSync reads a Sync given as NAME or NAMESPACE/NAME.
func (s *session) findSync(ctx context.Context, name string) (*v1alpha1.Sync, error) {
	namespace := s.namespace()
	if before, after, found := strings.Cut(name, "/"); found {
		namespace, name = before, after
	}
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return nil, errors.New("name a Sync as NAME or NAMESPACE/NAME")
	}
	sync, err := kube.Syncs(s.client, namespace).Get(ctx, name)
	if !apierrors.IsNotFound(err) {
		return sync, s.explain(err)
	}
	here, err := kube.Syncs(s.client, namespace).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, s.explain(err)
	}
	everywhere, err := s.listSyncs(ctx, metav1.NamespaceAll)
	if err != nil {
		everywhere = here
	}
	return nil, unknownSync(namespace, name, everywhere)
}

func unknownSync(namespace, name string, known []*v1alpha1.Sync) error {
	problem := fmt.Sprintf("no Sync %q in namespace %s", name, namespace)
	if namespace == metav1.NamespaceAll {
		problem = fmt.Sprintf("no Sync %q in any namespace", name)
	}
	var others []string
	for _, sync := range known {
		if sync.Name == name {
			return fmt.Errorf("%s; there is one in %s: pass -n %s", problem, sync.Namespace, sync.Namespace)
		}
		others = append(others, strings.TrimPrefix(timeline.ID(sync), namespace+"/"))
	}
	if len(others) == 0 {
		return errors.New(problem)
	}
	return fmt.Errorf("%s; the Syncs are: %s", problem, someOf(others))
}

// wrongNamespace is for a namespace without Syncs. It returns an error if they are seen to be elsewhere.
func (s *session) wrongNamespace(ctx context.Context, namespace string) error {
	everywhere, _ := s.listSyncs(ctx, metav1.NamespaceAll) // without the right to look, there is no hint to give
	var namespaces []string
	for _, sync := range everywhere {
		namespaces = append(namespaces, sync.Namespace)
	}
	if len(namespaces) == 0 || slices.Contains(namespaces, namespace) {
		return nil
	}
	remedy := "pass -n " + namespaces[0]
	if s.cmd.Flags().Lookup("all-namespaces") != nil {
		remedy += " or -A"
	}
	if s.cmd.Flags().Lookup("in") != nil && *s.flags.Namespace != "" {
		remedy += " (for the objects' own namespace, use --in " + namespace + ")"
	}
	return fmt.Errorf("no Syncs in namespace %s; they are in %s: %s", namespace, someOf(namespaces), remedy)
}

func noSyncs(namespace string) string {
	if namespace == metav1.NamespaceAll {
		return "no Syncs in any namespace"
	}
	return "no Syncs in namespace " + namespace
}

// someOf sorts names and lists the first few.
func someOf(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > namesInAnError {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:namesInAnError], ", "), len(names)-namesInAnError)
	}
	return strings.Join(names, ", ")
}

// patchSync sends a merge patch.
func (s *session) patchSync(ctx context.Context, sync *v1alpha1.Sync, patch map[string]any) (*v1alpha1.Sync, error) {
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	patched, err := kube.Syncs(s.client, sync.Namespace).Patch(ctx, sync.Name, cliFieldManager, data)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the Sync %s was deleted meanwhile", timeline.ID(sync))
	}
	return patched, s.explain(err)
}

// Everyone on call may hold objects at once, while the agent writes status.
var editBackoff = wait.Backoff{Steps: 20, Duration: 10 * time.Millisecond, Factor: 1.25, Jitter: 1}

// annotate sets an annotation to a value that depends on the Sync, under its resourceVersion. An empty value removes it.
func (s *session) annotate(ctx context.Context, id, annotation string, valueFor func(*v1alpha1.Sync) (string, error)) error {
	return retry.RetryOnConflict(editBackoff, func() error {
		sync, err := s.findSync(ctx, id)
		if err != nil {
			return err
		}
		value, err := valueFor(sync)
		if err != nil {
			return err
		}
		annotations := map[string]*string{annotation: nil}
		if value != "" {
			annotations[annotation] = &value
		}
		_, err = s.patchSync(ctx, sync, map[string]any{"metadata": map[string]any{"resourceVersion": sync.ResourceVersion, "annotations": annotations}})
		return err
	})
}

// await asks until the answer is yes. It reports false when the time is up.
func (s *session) await(ctx context.Context, timeout time.Duration, done func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(timeout)
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if ok, err := done(); ok || err != nil || time.Now().After(deadline) {
			return ok, err
		}
		select {
		case <-ctx.Done():
			return false, s.explain(ctx.Err())
		case <-time.After(pause):
		}
	}
}
