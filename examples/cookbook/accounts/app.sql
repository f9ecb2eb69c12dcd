create table plans(id, name, price);
create table accounts(id, email, plan);
insert into plans values (1, 'free', 0), (2, 'team', 40);
insert into accounts values (7, 'ada@example.com', 2), (8, 'bo@example.com', 1);
