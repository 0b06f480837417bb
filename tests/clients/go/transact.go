package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

func (t target) transact(name, source string) {
	options := t.withCommon([]kgo.Opt{
		kgo.TransactionalID(name),
		kgo.DefaultProduceTopic(t.topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner())})
	var writer transactor
	var err error
	if source == "" {
		writer.client, err = kgo.NewClient(options...)
		exitOn(err)
	} else {
		writer.session, err = kgo.NewGroupTransactSession(append(options,
			kgo.ConsumerGroup(name),
			kgo.ConsumeTopics(source),
			kgo.FetchIsolationLevel(kgo.ReadCommitted()))...)
		exitOn(err)
		writer.client = writer.session.Client()
	}

	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if err := writer.takeStep(context.Background(), strings.Fields(lines.Text())); err != nil {
			fmt.Println("refused", err)
		} else {
			fmt.Println("ok")
		}
	}
	exitOn(lines.Err())
}

type transactor struct {
	client  *kgo.Client
	session *kgo.GroupTransactSession // Nil without a source.
}

func (t transactor) takeStep(ctx context.Context, words []string) error {
	switch words[0] {
	case "init":
		_, _, err := t.client.ProducerID(ctx)
		return err
	case "begin":
		if t.session != nil {
			return t.session.Begin()
		}
		return t.client.BeginTransaction()
	case "write":
		partition, err := strconv.Atoi(words[1])
		exitOn(err)
		return t.write(ctx, partition, []byte(words[2]))
	case "copy":
		fetches := t.session.PollRecords(ctx, 1)
		if err := fetches.Err(); err != nil {
			return err
		}
		return t.write(ctx, 0, fetches.Records()[0].Value)
	case "commit":
		return t.end(ctx, kgo.TryCommit)
	case "abort":
		return t.end(ctx, kgo.TryAbort)
	}
	log.Fatalf("unknown step %s", words[0])
	return nil
}

func (t transactor) write(ctx context.Context, partition int, value []byte) error {
	return t.client.ProduceSync(ctx, &kgo.Record{Partition: int32(partition), Value: value}).FirstErr()
}

func (t transactor) end(ctx context.Context, how kgo.TransactionEndTry) error {
	if t.session == nil {
		return t.client.EndTransaction(ctx, how)
	}
	committed, err := t.session.End(ctx, how)
	if err == nil && how == kgo.TryCommit && !committed {
		return errors.New("the session aborted instead")
	}
	return err
}
