package supercluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Parse reads a kubeconfig that a user supplied. One that names a program or a file is refused, since both would be
// the manager's, and so is one with a proxy. No error quotes the text.
func Parse(kubeconfig []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errors.New("it is not a kubeconfig; kubectl config view --kubeconfig FILE says why")
	}
	var refused []string
	refuse := func(used bool, list, name, field string) {
		if used {
			refused = append(refused, fmt.Sprintf("%s[%s].%s", list, name, field))
		}
	}
	for name, user := range file.AuthInfos {
		refuse(user.Exec != nil, "users", name, "exec")
		refuse(user.AuthProvider != nil, "users", name, "auth-provider")
		refuse(user.TokenFile != "", "users", name, "tokenFile")
		refuse(user.ClientCertificate != "", "users", name, "client-certificate")
		refuse(user.ClientKey != "", "users", name, "client-key")
	}
	for name, cluster := range file.Clusters {
		refuse(cluster.CertificateAuthority != "", "clusters", name, "certificate-authority")
		if cluster.ProxyURL != "" {
			return nil, fmt.Errorf("clusters[%s].proxy-url would send the manager to a second address; remove it, and give the manager HTTPS_PROXY if it needs a proxy", name)
		}
	}
	if len(refused) > 0 {
		slices.Sort(refused)
		return nil, fmt.Errorf("%s would run a program or read a file; use token, client-certificate-data, client-key-data and "+
			"certificate-authority-data, as kubectl config view --minify --flatten writes them", strings.Join(refused, ", "))
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, errors.New("its current-context does not lead to one cluster with a server and one way to log in; try it with kubectl --kubeconfig FILE version")
	}
	if !strings.HasPrefix(config.Host, "https://") {
		return nil, errors.New("its server must begin with https://, because tenants' keys are sent there")
	}
	return config, nil
}
