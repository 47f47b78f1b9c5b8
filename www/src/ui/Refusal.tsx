import { Icon } from "./Icon";

/** Why a dialog could not do what was asked, if it could not. */
export const Refusal = ({ message }: { message: string | undefined }) =>
  message !== undefined && (
    <p className="problem boxed" role="alert">
      <Icon name="warning" />
      {message}
    </p>
  );
