// The group member of tests/clients/README.md, on Sarama.
package main

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/IBM/sarama"

	"paceline/tests/members/command"
)

func main() {
	sarama.Logger = log.New(os.Stderr, "", log.Lmicroseconds)
	command.Run(read, write)
}

type reporter struct{}

func (reporter) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (reporter) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (reporter) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		command.Report("read", message.Partition, message.Offset, message.Value)
		session.MarkMessage(message, "")
	}
	return nil
}

func read(inputOpen context.Context, arguments command.Arguments) {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Interval = 100 * time.Millisecond
	config.Consumer.Group.Heartbeat.Interval = 200 * time.Millisecond
	group, err := sarama.NewConsumerGroup(arguments.Bootstrap, arguments.Group, config)
	command.ExitOn(err)
	for inputOpen.Err() == nil { // Consume returns at every rebalance.
		command.ExitOn(group.Consume(inputOpen, []string{arguments.Topic}, reporter{}))
	}
	command.ExitOn(group.Close())
}

func write(inputOpen context.Context, arguments command.Arguments) {
	config := sarama.NewConfig()
	config.Producer.Idempotent = true
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Net.MaxOpenRequests = 1 // Sarama's condition for idempotence.
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.Return.Successes = true
	// The default gives up after 300 ms, which a busy machine can need for an election.
	config.Producer.Retry.Max = 100
	producer, err := sarama.NewSyncProducer(arguments.Bootstrap, config)
	command.ExitOn(err)
	for partition, value := range arguments.PacedRecords(inputOpen) {
		_, offset, err := producer.SendMessage(&sarama.ProducerMessage{
			Topic: arguments.Topic, Partition: partition, Value: sarama.ByteEncoder(value),
		})
		command.ExitOn(err)
		command.Report("wrote", partition, offset, value)
	}
	command.ExitOn(producer.Close())
}
