import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Modal, ModalOverlay } from "react-aria-components";

interface FetchedDialogProps<Module> {
  fetch: () => Promise<Module>;
  onClose: () => void;
  onFailure: () => void;
  children: (module: Module) => ReactNode;
}

/** A modal whose code is fetched when it is shown. React's `lazy` would hold it back for 300 ms. */
export function FetchedDialog<Module>(props: FetchedDialogProps<Module>) {
  const { fetch, onClose, onFailure, children } = props;
  const [module, setModule] = useState<Module>();
  const begin = useEffectEvent(() =>
    fetch().then(setModule, () => {
      onClose();
      onFailure();
    }),
  );
  useEffect(() => void begin(), []);
  if (!module) return null;
  return (
    <ModalOverlay className="scrim" isOpen onOpenChange={onClose}>
      <Modal className="popover">{children(module)}</Modal>
    </ModalOverlay>
  );
}
