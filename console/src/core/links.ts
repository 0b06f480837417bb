import { withQuery } from "./query";

// Names go in the query, where they need no rules of their own about slashes and dots.
export const links = {
  topic: (topic: string) => withQuery("#/topic", { topic }),
  partition: (topic: string, partition: number) => withQuery("#/partition", { topic, partition }),
  records: (topic: string, partition: number, from?: number | null) =>
    withQuery("#/records", { topic, partition, from }),
  history: (topic: string, partition?: number) => withQuery("#/history", { topic, partition }),
  group: (id: string) => withQuery("#/group", { id }),
};
