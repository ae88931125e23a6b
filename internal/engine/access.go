package engine

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncd-dev/syncd/internal/kube"
	"github.com/syncd-dev/syncd/pkg/object"
)

// reviewLife lets a rollout share one review for each kind and namespace.
const reviewLife = 5 * time.Second

// access confines an engine to its ServiceAccount. Requests impersonate the account. The watches are the agent's, so
// nothing is taken from them unless the account could have read it.
type access struct {
	cluster *kube.Cluster // acts as the account
	agent   *kube.Cluster
	account kube.Account // zero if the engine acts as the agent

	mu      sync.Mutex
	reviews map[authorizationv1.ResourceAttributes]review
}

type review struct {
	allowed bool
	at      time.Time
}

func newAccess(agent *kube.Cluster, config Config) (*access, error) {
	a := &access{cluster: agent, agent: agent}
	if config.Account == "" {
		return a, nil
	}
	namespace, _, _ := strings.Cut(config.Sync, "/")
	a.account = kube.Account{Namespace: namespace, Name: config.Account}
	a.reviews = map[authorizationv1.ResourceAttributes]review{}
	var err error
	a.cluster, err = agent.As(a.account)
	return a, err
}

// mayRead goes by reviews that were made since a time.
func (a *access) mayRead(ctx context.Context, kind kube.Kind, key object.Key, since time.Time) error {
	if a.account.Name == "" {
		return nil
	}
	attributes := authorizationv1.ResourceAttributes{Verb: "get", Group: kind.Resource.Group, Resource: kind.Resource.Resource, Namespace: key.Namespace}
	if isNamespace(key) {
		attributes.Namespace = key.Name // as the API server has it
	}
	for _, name := range []string{"", key.Name} {
		attributes.Name = name
		if allowed, err := a.review(ctx, attributes, since); allowed || err != nil {
			return err
		}
	}
	return apierrors.NewForbidden(kind.Resource.GroupResource(), key.Name,
		fmt.Errorf("%s may not read it; check that the account exists, and grant it get on %s", a.account, kind.Resource.GroupResource()))
}

func (a *access) review(ctx context.Context, attributes authorizationv1.ResourceAttributes, since time.Time) (bool, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if known, ok := a.reviews[attributes]; ok && known.at.After(since) {
		return known.allowed, nil
	}
	asked := time.Now()
	allowed, err := a.agent.Allows(ctx, a.account, attributes)
	if err == nil {
		a.reviews[attributes] = review{allowed, asked}
	}
	return allowed, err
}

// forgetReviews lets rights that were just granted count.
func (a *access) forgetReviews() {
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.reviews)
}

func (e *Engine) mayRead(kind kube.Kind, key object.Key) error {
	return e.access.mayRead(e.ctx, kind, key, time.Now().Add(-reviewLife))
}

// MayRead asks now whether the Sync's account may read an object.
func (e *Engine) MayRead(ctx context.Context, kind kube.Kind, key object.Key) error {
	return e.access.mayRead(ctx, kind, key, time.Now())
}
