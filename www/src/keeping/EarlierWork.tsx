import "./keeping.css";
import { useEffect, useState } from "react";
import {
  Button,
  Dialog,
  Header,
  Heading,
  MenuItem,
  MenuSection,
  Modal,
  ModalOverlay,
} from "react-aria-components";
import { create } from "zustand";
import { openEarlierWork } from "../state/saving";
import { type About, recallEarlier } from "../state/storage";

const useEarlier = create<{ works?: About[] }>(() => ({}));

export const showEarlierWork = async () => useEarlier.setState({ works: await recallEarlier() });
const close = () => useEarlier.setState({ works: undefined });

const WHEN = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** A section for a menu, once there is something to bring back. */
export function EarlierWorkSection() {
  const [isAny, setAny] = useState(false);
  useEffect(() => void recallEarlier().then((works) => setAny(works.length > 0)), []);
  if (!isAny) return null;
  return (
    <MenuSection>
      <Header>Yours</Header>
      <MenuItem onAction={showEarlierWork}>Earlier work…</MenuItem>
    </MenuSection>
  );
}

/** Brings back edited work whose place another graph has taken. */
export function EarlierWorkDialog() {
  const works = useEarlier((state) => state.works);
  return (
    <ModalOverlay className="scrim" isOpen={!!works} onOpenChange={close} isDismissable>
      <Modal className="popover">
        <Dialog className="sheet earlier-work">
          <Heading slot="title">Earlier work</Heading>
          <p className="muted">
            When a link, a file or an example takes the place of a graph that you have edited, this
            browser keeps that graph.{" "}
            {works?.length ? "These are the latest." : "There is none yet."}
          </p>
          <ul>
            {works?.map(({ id, title, savedAt }) => (
              <li key={id}>
                <Button onPress={() => openEarlierWork(id).then(close)}>
                  <b className="title">{title ?? "Untitled graph"}</b>
                  <span className="muted">{WHEN.format(savedAt)}</span>
                </Button>
              </li>
            ))}
          </ul>
          <div className="row end">
            <Button className="button" onPress={close}>
              Close
            </Button>
          </div>
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}
