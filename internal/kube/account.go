package kube

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// Account is a ServiceAccount.
type Account struct{ Namespace, Name string }

// String is the account's user name.
func (a Account) String() string { return "system:serviceaccount:" + a.Namespace + ":" + a.Name }

// As returns clients that act as an account.
func (c *Cluster) As(account Account) (*Cluster, error) {
	config := rest.CopyConfig(c.config)
	config.Impersonate = rest.ImpersonationConfig{UserName: account.String()}
	return connect(config)
}

// Allows asks the API server whether an account may do something.
func (c *Cluster) Allows(ctx context.Context, account Account, action authorizationv1.ResourceAttributes) (bool, error) {
	answer, err := c.Typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User: account.String(), ResourceAttributes: &action,
			Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace, "system:authenticated"},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("asking what %s may do: %w", account, err)
	}
	return answer.Status.Allowed, nil
}
