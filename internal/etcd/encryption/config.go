// Package encryption answers whether an API server could read a tenant's data. Its EncryptionConfiguration and etcd's
// values go in; the resources that it could not read, or a configuration that can, come out. No error quotes a key.
package encryption

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"sigs.k8s.io/yaml"
)

// Flag is the API server's flag that names its configuration.
const Flag = "encryption-provider-config"

type provider = apiserverv1.ProviderConfiguration

var identity = provider{Identity: &apiserverv1.IdentityConfiguration{}}

// config has the providers for each resource or wildcard that an EncryptionConfiguration names.
type config map[schema.GroupResource][]provider

// parse decodes an EncryptionConfiguration. An empty text stands for a tenant that encrypts nothing.
func parse(text string) (config, error) {
	var decoded apiserverv1.EncryptionConfiguration
	if yaml.Unmarshal([]byte(text), &decoded) != nil {
		return nil, errors.New("the EncryptionConfiguration is not valid")
	}
	parsed := config{}
	for _, rule := range decoded.Resources {
		for _, name := range rule.Resources {
			resource := schema.ParseGroupResource(name)
			parsed[resource] = append(parsed[resource], rule.Providers...)
		}
	}
	return parsed, nil
}

// providers returns the providers of the narrowest rule that covers the resource, as the API server picks them.
func (c config) providers(resource schema.GroupResource) []provider {
	for _, rule := range []schema.GroupResource{resource, {Group: resource.Group, Resource: "*"}, {Group: "*", Resource: "*"}} {
		if providers, found := c[rule]; found {
			return providers
		}
	}
	return []provider{identity}
}

// ReadsWrites reports whether an API server with the configuration reader could read what one with writer stores now.
func ReadsWrites(reader, writer string) (bool, error) {
	reading, readerErr := parse(reader)
	writing, writerErr := parse(writer)
	if err := errors.Join(readerErr, writerErr); err != nil {
		return false, err
	}
	for _, c := range []config{reading, writing} {
		for resource := range c {
			writers := writing.providers(resource)
			if len(writers) > 0 && !slices.ContainsFunc(reading.providers(resource), func(p provider) bool { return opens(p, writers[0]) }) {
				return false, nil
			}
		}
	}
	return true, nil
}

// opens reports whether a provider has the key with which another one writes.
func opens(reader, writer provider) bool {
	hasFirst := func(own, written []apiserverv1.Key) bool { return len(written) > 0 && slices.Contains(own, written[0]) }
	switch {
	case reader.KMS != nil && writer.KMS != nil:
		return reader.KMS.Name == writer.KMS.Name
	case reader.AESGCM != nil && writer.AESGCM != nil:
		return hasFirst(reader.AESGCM.Keys, writer.AESGCM.Keys)
	case reader.AESCBC != nil && writer.AESCBC != nil:
		return hasFirst(reader.AESCBC.Keys, writer.AESCBC.Keys)
	case reader.Secretbox != nil && writer.Secretbox != nil:
		return hasFirst(reader.Secretbox.Keys, writer.Secretbox.Keys)
	}
	return reader.Identity != nil && writer.Identity != nil
}

// Merge returns a configuration that writes as present does, and reads all that either does.
func Merge(present, former string) (string, error) {
	first, firstErr := parse(present)
	second, secondErr := parse(former)
	if err := errors.Join(firstErr, secondErr); err != nil {
		return "", err
	}
	var resources []schema.GroupResource
	for _, c := range []config{first, second} {
		for resource := range c {
			resources = append(resources, resource)
		}
	}
	// The API server refuses a rule that comes after a wider one.
	slices.SortFunc(resources, func(a, b schema.GroupResource) int {
		return cmp.Or(strings.Count(a.String(), "*")-strings.Count(b.String(), "*"), strings.Compare(a.String(), b.String()))
	})
	merged := apiserverv1.EncryptionConfiguration{TypeMeta: metav1.TypeMeta{APIVersion: apiserverv1.SchemeGroupVersion.String(), Kind: "EncryptionConfiguration"}}
	for _, resource := range slices.Compact(resources) {
		rule := apiserverv1.ResourceConfiguration{Resources: []string{resource.String()}}
		if resource == (schema.GroupResource{Resource: "*"}) {
			rule.Resources[0] = "*." // the core group
		}
		for _, p := range slices.Concat(first.providers(resource), second.providers(resource)) {
			if !slices.ContainsFunc(rule.Providers, func(other provider) bool { return reflect.DeepEqual(p, other) }) {
				rule.Providers = append(rule.Providers, p)
			}
		}
		merged.Resources = append(merged.Resources, rule)
	}
	text, err := yaml.Marshal(merged)
	return string(text), err
}
