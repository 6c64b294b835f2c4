package main

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const (
	labelValuePattern = `^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$`
	labelKeyPattern   = `^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`

	// The API server multiplies these to estimate the cost of the rules.
	maxPeers, maxExceptions, maxSelectorTerms = 128, 24, 16
)

type schema = apiextensionsv1.JSONSchemaProps

// validateKubernetesType gives the schema of a policy's labels, selectors, quotas or network rules the checks that the API
// server makes in Go for its own kinds. It knows these types by their fields.
func validateKubernetesType(s *schema) {
	switch {
	case has(s, "matchLabels", "matchExpressions"):
		validateSelector(s)
	case has(s, "cidr", "except"):
		validateIPBlock(s)
	case has(s, "port", "endPort", "protocol"):
		validatePort(s)
	case s.Items != nil && has(s.Items.Schema, "port", "endPort", "protocol"):
		s.MaxItems = new(int64(maxPeers))
	case s.Items != nil && has(s.Items.Schema, "ipBlock", "namespaceSelector", "podSelector"):
		s.MaxItems = new(int64(maxPeers))
		addRule(s.Items.Schema, "has(self.ipBlock) != (has(self.namespaceSelector) || has(self.podSelector))", "give each peer either an ipBlock or selectors")
	case has(s, "group", "version", "kind"):
		edit(s, "group", func(group *schema) { group.MaxLength = new(int64(253)) })
	case has(s, "labels", "quota"):
		edit(s, "labels", func(labels *schema) { validateLabelValue(labels.AdditionalProperties.Schema) })
		edit(s, "quota", validateQuota)
	case has(s, "quota"):
		edit(s, "quota", validateQuota)
	case has(s, "nodeSelector", "tolerations") && len(s.XValidations) > 0: // a template's is checked when it is rendered
		edit(s, "nodeSelector", func(selector *schema) { validateLabelValue(selector.AdditionalProperties.Schema) })
	}
}

func validateSelector(s *schema) {
	edit(s, "matchLabels", func(labels *schema) {
		labels.MaxProperties = new(int64(maxSelectorTerms))
		validateLabelValue(labels.AdditionalProperties.Schema)
		addRule(labels, "self.all(key, !format.qualifiedName().validate(key).hasValue())", "write each key as a label's key, such as example.com/team")
	})
	edit(s, "matchExpressions", func(expressions *schema) {
		expressions.MaxItems = new(int64(maxSelectorTerms))
		term := expressions.Items.Schema
		edit(term, "key", func(key *schema) { key.Pattern, key.MaxLength = labelKeyPattern, new(int64(253)) })
		edit(term, "operator", func(operator *schema) { operator.Enum = enum("In", "NotIn", "Exists", "DoesNotExist") })
		edit(term, "values", func(values *schema) { validateLabelValue(values.Items.Schema) })
		addRule(term, "(self.operator == 'In' || self.operator == 'NotIn') == (has(self.values) && size(self.values) > 0)",
			"give values to the operators In and NotIn, and to no other")
	})
}

func validateLabelValue(s *schema) { s.Pattern, s.MaxLength = labelValuePattern, new(int64(63)) }

func validateQuota(s *schema) {
	const standard = `^((requests[.]|limits[.])?(cpu|memory|ephemeral-storage)|(requests[.])?hugepages-.+|requests[.]storage|pods|resourcequotas|` +
		`services([.]nodeports|[.]loadbalancers)?|replicationcontrollers|secrets|configmaps|persistentvolumeclaims)$`
	s.MaxProperties = new(int64(128))
	addRule(s, "self.all(name, name.matches('"+standard+"') || name.contains('/') && !format.qualifiedName().validate(name).hasValue())",
		"a ResourceQuota has no such limit; write each name as Kubernetes does, such as pods, requests.memory or count/ingresses.networking.k8s.io")
	limit := s.AdditionalProperties.Schema
	limit.Minimum, limit.Pattern = new(0.0), strings.Replace(limit.Pattern, "^[-+]?", "^", 1)
}

func validateIPBlock(s *schema) {
	maxLength := new(int64(43))
	edit(s, "cidr", func(cidr *schema) {
		cidr.MaxLength = maxLength
		addRule(cidr, "isCIDR(self) && cidr(self) == cidr(self).masked()", "write a CIDR whose host bits are zero, such as 192.0.2.0/24")
	})
	edit(s, "except", func(except *schema) {
		except.MaxItems, except.Items.Schema.MaxLength = new(int64(maxExceptions)), maxLength
	})
	addRule(s, "!has(self.except) || !isCIDR(self.cidr) || self.except.all(e, isCIDR(e) && e != self.cidr && cidr(self.cidr).containsCIDR(e))",
		"write each entry of except as a CIDR that is a part of cidr")
}

func validatePort(s *schema) {
	edit(s, "protocol", func(protocol *schema) { protocol.Enum = enum("TCP", "UDP", "SCTP") })
	edit(s, "port", func(port *schema) {
		port.MaxLength, port.Pattern = new(int64(15)), `^([0-9]+-?)*[a-z](-?[a-z0-9])*$`
		port.Minimum, port.Maximum = new(1.0), new(65535.0)
	})
	edit(s, "endPort", func(port *schema) { port.Minimum, port.Maximum = new(1.0), new(65535.0) })
	addRule(s, "!has(self.endPort) || has(self.port) && type(self.port) == int && self.port <= self.endPort", "endPort needs a port that is a lower number")
}

func has(s *schema, fields ...string) bool {
	for _, field := range fields {
		if _, found := s.Properties[field]; !found {
			return false
		}
	}
	return true
}

func edit(s *schema, field string, change func(*schema)) {
	property := s.Properties[field]
	change(&property)
	s.Properties[field] = property
}

func addRule(s *schema, rule, message string) {
	s.XValidations = append(s.XValidations, apiextensionsv1.ValidationRule{Rule: rule, Message: message})
}

func enum(values ...string) (list []apiextensionsv1.JSON) {
	for _, value := range values {
		list = append(list, apiextensionsv1.JSON{Raw: []byte(`"` + value + `"`)})
	}
	return list
}
