package main

import (
	"context"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Creates the topic with three replicas, and writes once to each partition.
func prepareCreation() func() figures {
	client := connectProducer()
	exitOn(client.Ping(context.Background()))
	configs := map[string]*string{}
	for pair := range strings.SplitSeq(*settings, ",") {
		if name, value, found := strings.Cut(pair, "="); found {
			configs[name] = &value
		}
	}
	return func() figures {
		admin := kadm.NewClient(client)
		_, err := admin.CreateTopic(context.Background(), int32(*partitions), 3, configs, *topic)
		exitOn(err)
		touchPartitions(client)
		return figures{}
	}
}

// Waits until every partition has a leader other than the victim.
func prepareOutliving() func() figures {
	admin := kadm.NewClient(connect())
	isDone := func() bool {
		topics, err := admin.ListTopics(context.Background(), *topic)
		if err != nil || len(topics[*topic].Partitions) != *partitions {
			return false
		}
		for _, partition := range topics[*topic].Partitions {
			if partition.Leader < 0 || partition.Leader == int32(*victim) {
				return false
			}
		}
		return true
	}
	return func() figures {
		for !isDone() {
			time.Sleep(20 * time.Millisecond)
		}
		return figures{}
	}
}
