package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

var jaasLogin = regexp.MustCompile(`username="(.*)" password="(.*)"`)

func readProperties(path string) map[string]string {
	text, err := os.ReadFile(path)
	exitOn(err)
	settings := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[name] = value
	}
	return settings
}

func tlsOption(settings map[string]string) kgo.Opt {
	authority, err := os.ReadFile(settings["ssl.truststore.location"])
	exitOn(err)
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(authority)
	if keystore := settings["ssl.keystore.location"]; keystore != "" {
		own, err := tls.LoadX509KeyPair(keystore, keystore)
		exitOn(err)
		config.Certificates = []tls.Certificate{own}
	}
	return kgo.DialTLSConfig(config)
}

func saslOption(settings map[string]string) kgo.Opt {
	login := jaasLogin.FindStringSubmatch(settings["sasl.jaas.config"])
	switch settings["sasl.mechanism"] {
	case "PLAIN":
		return kgo.SASL(plain.Auth{User: login[1], Pass: login[2]}.AsMechanism())
	case "SCRAM-SHA-256":
		return kgo.SASL(scram.Auth{User: login[1], Pass: login[2]}.AsSha256Mechanism())
	default:
		return kgo.SASL(scram.Auth{User: login[1], Pass: login[2]}.AsSha512Mechanism())
	}
}

func (t target) roundTrips(files []string) {
	for _, file := range files {
		if value, err := t.roundTrip(file); err != nil {
			fmt.Println("refused", err)
		} else {
			fmt.Println("read", value)
		}
	}
}

func (t target) roundTrip(file string) (string, error) {
	settings := readProperties(file)
	if servers, given := settings["bootstrap.servers"]; given {
		t.bootstrap = strings.Split(servers, ",")
	}
	var options []kgo.Opt
	if strings.HasSuffix(settings["security.protocol"], "SSL") {
		options = append(options, tlsOption(settings))
	}
	if strings.HasPrefix(settings["security.protocol"], "SASL") {
		options = append(options, saslOption(settings))
	}
	ctx := context.Background()
	client := t.producer("none", options...)
	defer client.Close()
	// A write would be tried again for ever.
	if err := client.Ping(ctx); err != nil {
		return "", err
	}
	written, err := client.ProduceSync(ctx, kgo.StringRecord(file)).First()
	exitOn(err)
	client.AddConsumePartitions(
		map[string]map[int32]kgo.Offset{t.topic: {0: kgo.NewOffset().At(written.Offset)}})
	fetches := client.PollRecords(ctx, 1)
	exitOn(fetches.Err())
	return string(fetches.Records()[0].Value), nil
}
