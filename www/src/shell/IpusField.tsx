import { setOptions } from "../document/edits";
import { impliedIpus, ipusOf, MOST_IPUS } from "../document/placement";
import { edit, useDocument } from "../state/document";
import { SelectField } from "../ui/fields";

const COUNTS = Array.from({ length: MOST_IPUS }, (_, index) => String(index + 1));

/** The number that the graph implies is not written down, so that it goes on following the ops. */
const setIpus = (count: number) =>
  edit((graph) => setOptions(graph, { ipus: count === impliedIpus(graph) ? undefined : count }));

export function IpusField() {
  const ipus = useDocument(({ graph }) => ipusOf(graph));
  return (
    <SelectField
      label="IPUs"
      value={String(ipus)}
      options={COUNTS}
      onChange={(to) => setIpus(Number(to))}
    />
  );
}
