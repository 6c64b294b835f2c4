// Command kms is a KMS v2 plugin for the stories. It takes the paths of its socket and of a file with its key, and ends
// when that file is empty, as a plugin does that has lost its service.
package main

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"time"

	"k8s.io/kms/pkg/service"
)

type plugin struct {
	cipher cipher.AEAD
	keyID  string
}

func (p plugin) Status(context.Context) (*service.StatusResponse, error) {
	return &service.StatusResponse{Version: "v2", Healthz: "ok", KeyID: p.keyID}, nil
}

func (p plugin) Encrypt(_ context.Context, _ string, plain []byte) (*service.EncryptResponse, error) {
	return &service.EncryptResponse{Ciphertext: p.cipher.Seal(nil, nil, plain, nil), KeyID: p.keyID}, nil
}

func (p plugin) Decrypt(_ context.Context, _ string, request *service.DecryptRequest) ([]byte, error) {
	return p.cipher.Open(nil, nil, request.Ciphertext, nil)
}

func readKey(file string) [sha256.Size]byte {
	text, err := os.ReadFile(file)
	if err != nil || len(text) == 0 {
		log.Fatal("there is no key in ", file)
	}
	return sha256.Sum256(text)
}

func main() {
	log.SetFlags(0)
	socket, file := os.Args[1], os.Args[2]
	key := readKey(file)
	block, err := aes.NewCipher(key[:])
	if err != nil {
		log.Fatal(err)
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for range time.Tick(time.Second) {
			readKey(file)
		}
	}()
	_ = os.Remove(socket) // an earlier run may have left it
	log.Fatal(service.NewGRPCService(socket, 3*time.Second, plugin{gcm, fmt.Sprintf("%.8x", sha256.Sum256(key[:]))}).ListenAndServe())
}
