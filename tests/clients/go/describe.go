package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/twmb/franz-go/pkg/kadm"
)

func (t target) describe() {
	topics, err := kadm.NewClient(t.connect()).ListTopics(context.Background(), t.topic)
	exitOn(err)
	exitOn(topics.Error())
	output := json.NewEncoder(os.Stdout)
	for _, partition := range topics[t.topic].Partitions.Sorted() {
		exitOn(output.Encode(map[string]any{
			"leader": partition.Leader, "replicas": partition.Replicas, "isr": partition.ISR,
		}))
	}
}
