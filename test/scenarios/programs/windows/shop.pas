{ A Pascal program without our runtime, for trace-ctl.exe to sample at either width. One thread
  spins below a virtual method and a `finally`. The program writes its pid into the file `pid`,
  prints a line once that thread is in place, and ends with its input. }
program Shop;
{$mode delphi}

type
  TCart = class
    function Price(Item, Count, Tax, Discount: Integer): Integer; virtual;
    function Total: Integer;
  end;

var
  InPlace: PRTLEvent;
  IsNeeded: Boolean = True;
  Work: Cardinal;

procedure Spin;
begin
  while IsNeeded do Inc(Work); { the hot line }
end;

function TCart.Price(Item, Count, Tax, Discount: Integer): Integer;
begin
  RTLEventSetEvent(InPlace);
  Spin;
  Result := Item * Count + Tax - Discount;
end;

function TCart.Total: Integer;
begin
  Result := Price(1, 2, 3, 4) + Price(5, 6, 7, 8);
end;

function Checkout(Unused: Pointer): PtrInt;
var
  Cart: TCart;
begin
  Cart := TCart.Create;
  try
    Result := Cart.Total;
  finally
    Cart.Free;
  end;
end;

procedure Serve;
begin
  WriteLn('ready');
  Flush(Output);
  while not Eof do ReadLn;
end;

var
  Pid: Text;
begin
  Assign(Pid, 'pid');
  Rewrite(Pid);
  Write(Pid, GetProcessID);
  Close(Pid);
  InPlace := RTLEventCreate;
  BeginThread(Checkout);
  RTLEventWaitFor(InPlace);
  Serve;
end.
